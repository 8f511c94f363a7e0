"""Whole documents: checked derivations, and the appendix on one model."""
