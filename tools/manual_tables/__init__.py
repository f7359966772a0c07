"""The tables and sentences of the manual that hold measured figures."""
