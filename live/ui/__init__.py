"""The Live page's events in the app."""
