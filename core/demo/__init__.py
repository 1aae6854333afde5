"""A sample home to try Tare on, laid out at run time."""

from tare.core.demo.home import lay_out_demo

__all__ = ["lay_out_demo"]
