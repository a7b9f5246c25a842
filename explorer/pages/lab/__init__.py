"""The lab, in which a student builds the answer-readout confound and breaks it."""
