"""Pages: functions from a study and a few choices to blocks, which the app and the site both draw."""
