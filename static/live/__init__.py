"""Live in the visitor's browser: what `export` writes for it, and the engine that runs there."""
