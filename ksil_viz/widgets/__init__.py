"""The widgets' base classes, which keep traitlets in step with the engine, and their helpers."""
