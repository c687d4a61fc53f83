// The 910B mode leaves out these headers of the 910B, though they compile in it.
#include <cstdint>
#include <pto/pto-inst.hpp>
#include <pto/npu/a2a3/TAnd.hpp>
#include <pto/npu/a2a3/TOr.hpp>
#include <pto/npu/a2a3/TXor.hpp>
#include <pto/npu/a2a3/TBitwiseSOp.hpp>
#include <pto/npu/a2a3/TShl.hpp>
#include <pto/npu/a2a3/TShr.hpp>
#include <pto/npu/a2a3/TCI.hpp>
#include <pto/npu/a2a3/TAxpy.hpp>
#include <pto/npu/a2a3/TImg2col.hpp>
