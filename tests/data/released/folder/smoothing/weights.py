from kernelwatt import BadInput


def read_weights(text):
    weights = [float(word) for word in text.split()]
    if len(weights) != 3:
        raise BadInput("write three weights")
    return weights
