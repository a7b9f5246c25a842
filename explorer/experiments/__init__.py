"""Questions put to an evaluated study: the audit, the gates, transfer and the Lesson's experiment."""
