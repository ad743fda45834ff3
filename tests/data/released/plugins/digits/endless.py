import time

from .right import Right


class Endless(Right):
    def run(self):
        time.sleep(600)
