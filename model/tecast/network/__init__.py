"""ED-iSwinLSTM-ND in PyTorch. Needs the `train` extra."""
