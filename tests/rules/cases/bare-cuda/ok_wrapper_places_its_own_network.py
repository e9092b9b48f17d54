class Generator:
    def __init__(self, load, ready=None):
        self.model, self.tokenizer = self.prepare(load, ready)

    def prepare(self, load, model):
        if model is None:
            model = load.network()
        else:
            model.cuda()  # expect: GPU103 warning
        return model, load.tokenizer()

    def generate(self, text):
        return self.model.generate(self.tokenizer(text).to(self.model.device))
