from kernelwatt import MonteCarlo, agrees_with


class Ball(MonteCarlo):
    """The share of a cube that its ball fills."""

    unit = "point"
    check = agrees_with("plain", n=4000, target_error=1e-4)
