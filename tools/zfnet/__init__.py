"""Distillation of the built-in ZFNet."""
