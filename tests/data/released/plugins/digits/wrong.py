from .right import Right


class Wrong(Right):
    def download(self):
        return self.digits + 1
