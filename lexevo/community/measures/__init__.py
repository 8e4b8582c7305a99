"""What is measured, and the collector that keeps it."""

from lexevo.community.measures.definitions import MEASURES

__all__ = ["MEASURES"]
