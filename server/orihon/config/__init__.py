"""Settings: one definition, its layers, and reloading."""
