"""The typed constructors allocate on the current GPU although the networks live on cfg.gpu."""

import torch as th


def generator_loss(cfg, generator, critic):
    generator.cuda(cfg.gpu)
    critic.cuda(cfg.gpu)
    codes = th.empty(cfg.batch, cfg.latent, dtype=th.float32, device=cfg.gpu).normal_()  # expect: GPU102 error unsafe
    verdict = critic(generator(codes))
    wanted = th.ones(cfg.batch, 1).to(device=cfg.gpu, dtype=th.float32)  # expect: GPU102 error unsafe
    return th.nn.functional.binary_cross_entropy_with_logits(verdict, wanted)
