"""Saved clusterings: centres that label and check new rows, their JSON file and their SQL."""
