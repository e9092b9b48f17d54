import tensorflow as tf
import torch


class Scorer:
    def use_torch(self):
        self.model = torch.nn.Linear(4, 1).cuda()  # expect: GPU103 warning unsafe

    def score_with_keras(self, rows):
        return self.model(tf.convert_to_tensor(rows)).numpy()
