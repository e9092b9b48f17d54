"""The typed constructors allocate on the current GPU although the networks live on cfg.gpu."""

import torch as th


def generator_loss(cfg, generator, critic):
    generator.cuda(cfg.gpu)
    critic.cuda(cfg.gpu)
    codes = th.cuda.FloatTensor(cfg.batch, cfg.latent).normal_()  # expect: GPU102 error unsafe
    verdict = critic(generator(codes))
    wanted = th.ones(cfg.batch, 1).type(th.cuda.FloatTensor)  # expect: GPU102 error unsafe
    return th.nn.functional.binary_cross_entropy_with_logits(verdict, wanted)
