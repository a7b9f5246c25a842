"""The Gradio app: it hosts the shared widgets, answers their requests, and takes uploads."""
