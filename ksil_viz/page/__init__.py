"""What a widget sends to its page: modules, payloads and the stand-alone export."""
