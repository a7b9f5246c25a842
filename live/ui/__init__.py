"""The Live page's form and events."""
