// Written by `./dev accuracy`; docs/accuracy.md has the method.

static constexpr StringLiteral kMeasuredChips[] = {
    "910B1",
    "910B2",
    "910B3",
    "910B4",
    "910_9382",
    "950PR",
    "950PR_9589",
};

static constexpr std::pair<StringLiteral, double> kMeasuredErrors[] = {
    {"a3 all_gather", 0.147},
    {"a3 all_reduce", 0.173},
    {"attention", 0.091},
    {"banded_attention", 0.061},
    {"conv", 0.119},
    {"decode_attention", 0.041},
    {"depthwise_conv", 0.151},
    {"elementwise", 0.156},
    {"grouped_matmul", 0.090},
    {"latent_attention", 0.205},
    {"layer_norm", 0.143},
    {"matmul", 0.075},
    {"norm_quantize", 0.049},
    {"quant_matmul", 0.071},
    {"quantize", 0.101},
    {"reduction", 0.895},
    {"repacked_matmul", 0.124},
    {"rms_norm", 0.050},
    {"shared_decode_attention", 0.065},
    {"softmax", 0.149},
    {"sort", 0.292},
    {"split_matmul", 0.120},
    {"tile_program", 0.060},
    {"transpose", 0.335},
    {"weight_quant_matmul", 0.093},
};
