"""What both renderers draw: bands, projection, palette and colour matching."""
