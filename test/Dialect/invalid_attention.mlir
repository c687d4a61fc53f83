// RUN: ascend-opt %s --split-input-file --verify-diagnostics

// The bands and the packed sequences of attention.

func.func @causal_and_after(%q: tensor<4x8x16xf16>, %k: tensor<4x12x16xf16>) {
  // expected-error @below {{takes causal or after, but not both}}
  %o = ascend.attention %q, %k, %k {scale = 1.0 : f32, causal, after = 2}
      : (tensor<4x8x16xf16>, tensor<4x12x16xf16>, tensor<4x12x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @empty_band(%q: tensor<4x8x16xf16>, %k: tensor<4x12x16xf16>) {
  // expected-error @below {{has a before and an after that leave no key}}
  %o = ascend.attention %q, %k, %k {scale = 1.0 : f32, before = 2, after = -3}
      : (tensor<4x8x16xf16>, tensor<4x12x16xf16>, tensor<4x12x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @causal_from_the_future(%q: tensor<4x8x16xf16>, %k: tensor<4x12x16xf16>) {
  // expected-error @below {{has a before and an after that leave no key}}
  %o = ascend.attention %q, %k, %k {scale = 1.0 : f32, causal, before = -1}
      : (tensor<4x8x16xf16>, tensor<4x12x16xf16>, tensor<4x12x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @only_query_ends(%q: tensor<4x8x16xf16>, %k: tensor<4x12x16xf16>) {
  // expected-error @below {{needs as many query_ends as key_ends}}
  %o = ascend.attention %q, %k, %k {scale = 1.0 : f32, query_ends = array<i64: 3, 8>}
      : (tensor<4x8x16xf16>, tensor<4x12x16xf16>, tensor<4x12x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @only_key_ends(%q: tensor<4x8x16xf16>, %k: tensor<4x12x16xf16>) {
  // expected-error @below {{needs as many query_ends as key_ends}}
  %o = ascend.attention %q, %k, %k {scale = 1.0 : f32, key_ends = array<i64: 12>}
      : (tensor<4x8x16xf16>, tensor<4x12x16xf16>, tensor<4x12x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @other_counts(%q: tensor<4x8x16xf16>, %k: tensor<4x12x16xf16>) {
  // expected-error @below {{needs as many query_ends as key_ends}}
  %o = ascend.attention %q, %k, %k {scale = 1.0 : f32, query_ends = array<i64: 3, 8>, key_ends = array<i64: 12>}
      : (tensor<4x8x16xf16>, tensor<4x12x16xf16>, tensor<4x12x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @no_sequences(%q: tensor<4x8x16xf16>, %k: tensor<4x12x16xf16>) {
  // expected-error @below {{needs query_ends that rise with each sequence, to 8}}
  %o = ascend.attention %q, %k, %k {scale = 1.0 : f32, query_ends = array<i64>, key_ends = array<i64>}
      : (tensor<4x8x16xf16>, tensor<4x12x16xf16>, tensor<4x12x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @empty_first_sequence(%q: tensor<4x8x16xf16>, %k: tensor<4x12x16xf16>) {
  // expected-error @below {{needs query_ends that rise with each sequence, to 8}}
  %o = ascend.attention %q, %k, %k {scale = 1.0 : f32, query_ends = array<i64: 0, 8>, key_ends = array<i64: 4, 12>}
      : (tensor<4x8x16xf16>, tensor<4x12x16xf16>, tensor<4x12x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @too_few_queries(%q: tensor<4x8x16xf16>, %k: tensor<4x12x16xf16>) {
  // expected-error @below {{needs query_ends that rise with each sequence, to 8}}
  %o = ascend.attention %q, %k, %k {scale = 1.0 : f32, query_ends = array<i64: 3, 7>, key_ends = array<i64: 4, 12>}
      : (tensor<4x8x16xf16>, tensor<4x12x16xf16>, tensor<4x12x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @empty_sequence(%q: tensor<4x8x16xf16>, %k: tensor<4x12x16xf16>) {
  // expected-error @below {{needs key_ends that rise with each sequence, to 12}}
  %o = ascend.attention %q, %k, %k {scale = 1.0 : f32, query_ends = array<i64: 2, 3, 8>, key_ends = array<i64: 4, 4, 12>}
      : (tensor<4x8x16xf16>, tensor<4x12x16xf16>, tensor<4x12x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @falling_ends(%q: tensor<4x8x16xf16>, %k: tensor<4x12x16xf16>) {
  // expected-error @below {{needs key_ends that rise with each sequence, to 12}}
  %o = ascend.attention %q, %k, %k {scale = 1.0 : f32, query_ends = array<i64: 2, 3, 8>, key_ends = array<i64: 5, 4, 12>}
      : (tensor<4x8x16xf16>, tensor<4x12x16xf16>, tensor<4x12x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @too_many_keys(%q: tensor<4x8x16xf16>, %k: tensor<4x12x16xf16>) {
  // expected-error @below {{needs key_ends that rise with each sequence, to 12}}
  %o = ascend.attention %q, %k, %k {scale = 1.0 : f32, query_ends = array<i64: 3, 8>, key_ends = array<i64: 4, 13>}
      : (tensor<4x8x16xf16>, tensor<4x12x16xf16>, tensor<4x12x16xf16>) -> tensor<4x8x16xf16>
  return
}
