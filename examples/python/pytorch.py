"""Estimates ResNet-18 in f16 on a 910B1, module by module. No weights are allocated."""

import ascend_mlir.torch
import torch
import torchvision

# torchvision tries to import a package named `pytorch`, and finds this file.
if __name__ == "__main__":
    with torch.device("meta"):
        model = torchvision.models.resnet18().half()
        image = torch.empty(1, 3, 224, 224, dtype=torch.float16)

    result = ascend_mlir.torch.estimate(model, image, soc="910B1")
    print(result.table(depth=1))
    print(f"layer1.0.conv1 takes {result['layer1.0.conv1'].pipeline_us:.2f} us")
