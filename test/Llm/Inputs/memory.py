"""Weights against published counts; the cache; what fits."""

from configs import PUBLISHED, TINY
from sizing import size

results = {name: size(config, "--context 128") for name, (config, _) in PUBLISHED.items()}
memories = {name: result["memory"] for name, result in results.items()}
for name, (_, parameters) in PUBLISHED.items():
    biases = 58 * 256 * 4 if name == "DeepSeek-V3" else 0
    assert memories[name]["weights_bytes"] == 2 * parameters + biases, (name, memories[name])

# The new token begins a second page.
assert memories["Llama-3-8B"]["kv_cache_bytes"] == 256 * 32 * 2 * 8 * 128 * 2
assert memories["DeepSeek-V3"]["kv_cache_bytes"] == 256 * 61 * (512 + 64) * 2

too_large = results["Mixtral-8x7B"]
assert (too_large["memory"]["fits"], too_large["memory"]["max_batch"]) == (False, 0)
assert too_large["decode"]["vendor"]["total_us"] > 0

for name, result in results.items():
    vendor, best = (result["decode"][kernels] for kernels in ("vendor", "best"))
    assert best["roofline_us"] < best["total_us"] <= vendor["total_us"], name

# The largest batch fits, and a larger one does not. Its cache has more than 2^31 keys.
config, parameters = PUBLISHED["Llama-3-8B"]
options = "-s 910B4 --context 8000"
largest = size(config, options)["memory"]["max_batch"]
edge = size(config, f"{options} --batch {largest},{largest + 1}")["results"]
assert [each["memory"]["fits"] for each in edge] == [True, False], largest

# Quantising leaves the embedding, the head and the norms alone.
plain = 2 * 128256 * 4096 + 65 * 4096
matrices, columns = parameters - plain, 32 * (6144 + 4096 + 2 * 14336 + 4096)
narrow = size(config, "--context 0 --quant w8a8,w8a16,w4a16")["results"]
assert [each["memory"]["weights_bytes"] - 2 * plain for each in narrow] == [
    matrices + 4 * columns,
    matrices + 2 * columns,
    matrices // 2 + 2 * matrices // 128,
]

# Cards share the two key heads, and then hold copies.
split = size(TINY["dense"], "--prompt 4 --batch 3 --kv-dtype auto,int8 --tp 1,2,4")["results"]
head = 3 * 128 * 2 * 2 * 16
assert [each["memory"]["kv_cache_bytes"] / head for each in split] == [4, 2, 2, 2, 1, 1]

whole, half = size(TINY["sparse"], "--context 0 --ep 1,2")["results"]
assert whole["memory"]["weights_bytes"] - half["memory"]["weights_bytes"] == 2 * 2 * 3 * 64 * 32 * 2
