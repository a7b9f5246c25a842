"""The Confounds page: whether a score's AUROC survives the audit."""
