"""Poses from plain video."""
