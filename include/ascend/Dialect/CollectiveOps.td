// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Work between cards, on tensors or on buffers in GM.

#ifndef ASCEND_DIALECT_COLLECTIVEOPS_TD
#define ASCEND_DIALECT_COLLECTIVEOPS_TD

include "ascend/Dialect/AscendBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ascend_RankOp : Ascend_Op<"rank", [Pure]> {
  let summary = "The number of the card that runs the program";
  let description = [{
    All cards run the same program. Their ranks count from zero.

    ```mlir
    %rank = ascend.rank
    ```
  }];
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def Ascend_Message : AnyTypeOf<[AnyStaticShapeTensor, AnyStaticShapeMemRef]>;

defvar Ascend_GroupArguments = (ins Ascend_PositiveAttr:$ranks,
                                    DefaultValuedAttr<Ascend_PositiveAttr, "1">:$stride);
defvar Ascend_GroupFormat = "`ranks` $ranks (`stride` $stride^)? attr-dict ";

class Ascend_CommunicationOp<string mnemonic, string kind, code accessors>
    : Ascend_Op<mnemonic, [Ascend_CollectiveOpInterface, MemoryEffectsOpInterface]> {
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    CollectiveKind getKind() { return CollectiveKind::}] # kind # [{; }
    void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      getCollectiveEffects(*this, effects);
    }
  }] # accessors;
}

class Ascend_CollectiveOp<string mnemonic, string kind, dag own, string before, string after>
    : Ascend_CommunicationOp<mnemonic, kind, [{
    Value getRead() { return getInput(); }
    Value getWritten() { return getTarget() ? Value(getTarget()) : getResult(); }
  }]> {
  let arguments = !con((ins Ascend_Message:$input, Optional<AnyStaticShapeMemRef>:$target),
                       own, Ascend_GroupArguments);
  let results = (outs Optional<AnyStaticShapeTensor>:$result);
  let assemblyFormat = !strconcat(before, " $input (`into` $target^)? ", after, Ascend_GroupFormat,
      "`:` type($input) (`into` type($target)^)? (`->` type($result)^)?");
}

def Ascend_AllReduceOp : Ascend_CollectiveOp<"all_reduce", "AllReduce",
    (ins Ascend_ReductionAttr:$reduction), "custom<Word>($reduction)", ""> {
  let summary = "Combines the inputs of a group, and gives each rank the result";
  let description = [{
    A group is `ranks` cards whose ranks lie `stride` apart, so rank `r` has the
    place `r / stride mod ranks` in its group. Every collective has a second
    form, which writes `into` a buffer.

    ```mlir
    %y = ascend.all_reduce add %x ranks 8 : tensor<16x512xf16> -> tensor<16x512xf16>
    ascend.all_reduce max %a into %b ranks 2 stride 8 : memref<64xf32> into memref<64xf32>
    ```
  }];
}

def Ascend_AllGatherOp : Ascend_CollectiveOp<"all_gather", "AllGather",
    (ins Ascend_NonNegativeAttr:$axis), "", "`axis` $axis "> {
  let summary = "Joins the inputs of a group along an axis, for each rank";
  let description = [{
    The parts are in the order of their places. `ranks`, `stride` and `into` are
    as for `ascend.all_reduce`.

    ```mlir
    %y = ascend.all_gather %x axis 0 ranks 4 : tensor<16x512xf16> -> tensor<64x512xf16>
    ```
  }];
}

def Ascend_ReduceScatterOp : Ascend_CollectiveOp<"reduce_scatter", "ReduceScatter",
    (ins Ascend_ReductionAttr:$reduction, Ascend_NonNegativeAttr:$axis),
    "custom<Word>($reduction)", "`axis` $axis "> {
  let summary = "Combines the inputs of a group, and gives each rank its part";
  let description = [{
    The combined tensor is split along `axis` into equal parts, in the order of
    the places. `ranks`, `stride` and `into` are as for `ascend.all_reduce`.

    ```mlir
    %y = ascend.reduce_scatter add %x axis 0 ranks 4 : tensor<64x512xf16> -> tensor<16x512xf16>
    ```
  }];
}

def Ascend_AllToAllOp : Ascend_CollectiveOp<"all_to_all", "AllToAll",
    (ins Ascend_NonNegativeAttr:$split_axis, Ascend_NonNegativeAttr:$concat_axis),
    "", "`split` $split_axis `concat` $concat_axis "> {
  let summary = "Sends each rank of a group its part of the input";
  let description = [{
    The input is split along one axis, and what a rank gets is joined along
    another, or along the same.

    ```mlir
    %y = ascend.all_to_all %x split 0 concat 1 ranks 4 : tensor<64x32xf16> -> tensor<16x128xf16>
    ```
  }];
}

def Ascend_BroadcastOp : Ascend_CollectiveOp<"broadcast", "Broadcast",
    (ins Ascend_NonNegativeAttr:$root), "", "`root` $root "> {
  let summary = "Gives each rank of a group the input of one";
  let description = [{
    `root` is a place in the group.

    ```mlir
    %y = ascend.broadcast %x root 0 ranks 4 : tensor<16x512xf16> -> tensor<16x512xf16>
    ```
  }];
}

def Ascend_SendOp : Ascend_CommunicationOp<"send", "Send", [{
    Value getRead() { return getInput(); }
    Value getWritten() { return nullptr; }
    Value findPeer() { return getPeer(); }
  }]> {
  let summary = "Sends a tensor to one rank";
  let description = [{
    The peer is a place in the group. Messages between two ranks keep their order.

    ```mlir
    ascend.send %x to %peer ranks 4 : tensor<16x512xf16>
    ```
  }];
  let arguments = !con((ins Ascend_Message:$input, Index:$peer), Ascend_GroupArguments);
  let assemblyFormat = !strconcat("$input `to` $peer ", Ascend_GroupFormat, "`:` type($input)");
}

def Ascend_ReceiveOp : Ascend_CommunicationOp<"receive", "Receive", [{
    Value getRead() { return nullptr; }
    Value getWritten() { return getTarget() ? Value(getTarget()) : getResult(); }
    Value findPeer() { return getPeer(); }
  }]> {
  let summary = "Receives what one rank has sent";
  let description = [{
    The peer is a place in the group, and must send a tensor of the same type.

    ```mlir
    %y = ascend.receive from %peer ranks 4 -> tensor<16x512xf16>
    ```
  }];
  let arguments = !con((ins Index:$peer, Optional<AnyStaticShapeMemRef>:$target),
                       Ascend_GroupArguments);
  let results = (outs Optional<AnyStaticShapeTensor>:$result);
  let assemblyFormat = !strconcat("(`into` $target^)? `from` $peer ", Ascend_GroupFormat,
      "(`:` type($target)^)? (`->` type($result)^)?");
}

#endif // ASCEND_DIALECT_COLLECTIVEOPS_TD
