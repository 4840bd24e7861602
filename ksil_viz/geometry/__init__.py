"""Layout and colours that the browser and matplotlib share: silhouette bands, maps and palettes."""
