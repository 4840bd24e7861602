"""What a widget sends to the browser (the "page"): scripts, data ("payloads") and HTML exports."""
