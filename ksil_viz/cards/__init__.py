"""The five cards. Each file lists one card's parts, and has its figure and its widget."""
