// Written by `./dev accuracy`.
static constexpr StringLiteral kMeasuredChips[] = {"910B1", "910B2", "910B3", "910B4", "910_9382", "950PR"};
static constexpr std::pair<StringLiteral, double> kMeasuredErrors[] = {{"matmul", 0.08}};
