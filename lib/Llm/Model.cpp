// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads a Hugging Face configuration. A key that is left out has the value
// that transformers gives it, except for sizes, which are required.

#include "Model.h"
#include "Requests/Request/Fields.h"
#include "Support/Paths.h"
#include "Support/Spelling.h"
#include "Support/TextFile.h"
#include "llvm/Support/FileSystem.h"

namespace mlir::ascend::llm {

using request::Field;

static constexpr int64_t kMaxLayers = 1024, kMaxSize = 1 << 20,
                         kMaxExperts = 4096, kMaxPositions = 1 << 30;

namespace {
struct Architecture {
  StringLiteral modelType, className;
  /// The keys of the number of experts, and of their width.
  StringLiteral expertsKey = "", expertWidthKey = "moe_intermediate_size";
  double epsilon = 1e-6;
  /// Zero for the hidden size over the heads.
  int64_t headSize = 0;
  /// Of all layers, unless the configuration says otherwise.
  int64_t window = 0;
  /// `sliding_window` counts only with `use_sliding_window`.
  bool hasWindowSwitch = false;
  bool hasQkvBias = false, normsHeads = false;
  bool normalizesScores = true, isLatent = false;
};
} // namespace

static constexpr Architecture kArchitectures[] = {
    {.modelType = "llama", .className = "LlamaForCausalLM"},
    {.modelType = "mistral", .className = "MistralForCausalLM", .window = 4096},
    {.modelType = "qwen2",
     .className = "Qwen2ForCausalLM",
     .window = 4096,
     .hasWindowSwitch = true,
     .hasQkvBias = true},
    {.modelType = "qwen3",
     .className = "Qwen3ForCausalLM",
     .headSize = 128,
     .window = 4096,
     .hasWindowSwitch = true,
     .normsHeads = true},
    {.modelType = "mixtral",
     .className = "MixtralForCausalLM",
     .expertsKey = "num_local_experts",
     .expertWidthKey = "intermediate_size",
     .epsilon = 1e-5},
    {.modelType = "qwen3_moe",
     .className = "Qwen3MoeForCausalLM",
     .expertsKey = "num_experts",
     .window = 4096,
     .hasWindowSwitch = true,
     .normsHeads = true,
     .normalizesScores = false},
    {.modelType = "deepseek_v3",
     .className = "DeepseekV3ForCausalLM",
     .expertsKey = "n_routed_experts",
     .isLatent = true}};

/// They are for training, for sampling or for tools, or follow from other keys.
/// Layers that predict further tokens are not run in plain decoding.
static constexpr StringLiteral kKeysWithoutCost[] = {"attention_dropout",
                                                     "auto_map",
                                                     "aux_loss_alpha",
                                                     "do_sample",
                                                     "ep_size",
                                                     "id2label",
                                                     "initializer_range",
                                                     "label2id",
                                                     "is_llama_config",
                                                     "length_penalty",
                                                     "max_length",
                                                     "max_sequence_length",
                                                     "name_or_path",
                                                     "num_nextn_predict_layers",
                                                     "output_router_logits",
                                                     "pretraining_tp",
                                                     "qk_head_dim",
                                                     "repetition_penalty",
                                                     "return_dict",
                                                     "rope_theta",
                                                     "router_aux_loss_coef",
                                                     "router_jitter_noise",
                                                     "seq_aux",
                                                     "temperature",
                                                     "top_k",
                                                     "top_p",
                                                     "transformers.js_config",
                                                     "transformers_version",
                                                     "unsloth_fixed",
                                                     "unsloth_version",
                                                     "use_cache"};

namespace {
class ModelReader {
public:
  ModelReader(const llvm::json::Value &json, request::Problems &problems)
      : json(json), problems(problems), keys(Field(&json, "", problems)) {}
  Model read();

private:
  const Architecture *findArchitecture();
  int64_t getSize(const Field &field, int64_t most = kMaxSize);
  int64_t getSize(StringRef key) { return getSize(keys.get(key)); }
  bool isNull(StringRef key) const {
    const llvm::json::Value *value = json.getAsObject()->get(key);
    return value && value->getAsNull();
  }
  void readAttention();
  void readLatent();
  void readRotation();
  void readWindows();
  void readExperts();
  void readGroups();
  void rejectUnknownKeys();

  const llvm::json::Value &json;
  request::Problems &problems;
  request::Fields keys;
  const Architecture *architecture = nullptr;
  Model model;
};
} // namespace

const Architecture *ModelReader::findArchitecture() {
  Field type = keys.get("model_type");
  std::vector<Field> classes = keys.get("architectures").getEntries();
  // A model type of its own may still name a known class, as Kimi-K2 does.
  const Field &field = type || classes.empty() ? type : classes.front();
  std::string name = field.getText(),
              className = classes.empty() ? "" : classes.front().getText();
  const auto *found =
      llvm::find_if(kArchitectures, [&](const Architecture &known) {
        return name == known.modelType;
      });
  if (found == std::end(kArchitectures))
    found = llvm::find_if(kArchitectures, [&](const Architecture &known) {
      return className == known.className;
    });
  if (found == std::end(kArchitectures)) {
    field.fail("it is {0}, but the known architectures are {1}",
               field ? "'" + name + "'" : "missing",
               llvm::join(llvm::map_range(kArchitectures,
                                          [](const Architecture &known) {
                                            return known.modelType;
                                          }),
                          ", "));
    return nullptr;
  }
  // Another head, as for classifying, would not generate tokens.
  for (const Field &entry : classes)
    if (!StringRef(entry.getText()).ends_with("ForCausalLM"))
      entry.fail("it is '{0}', but only a {1} is modelled", entry.getText(),
                 found->className);
  return found;
}

int64_t ModelReader::getSize(const Field &field, int64_t most) {
  if (!field)
    field.fail("it is missing, and a {0} needs it", architecture->modelType);
  return field.getInteger(1, most, 1);
}

void ModelReader::readLatent() {
  (void)keys.get("head_dim");
  model.headSize = getSize("qk_nope_head_dim");
  model.latent = {isNull("q_lora_rank") ? 0 : getSize("q_lora_rank"),
                  getSize("kv_lora_rank"), getSize("qk_rope_head_dim"),
                  getSize("v_head_dim"),
                  keys.get("rope_interleave").getFlag(true)};
  if (model.kvHeads != model.heads)
    problems.fail("num_key_value_heads",
                  "with latent attention it must be num_attention_heads");
}

void ModelReader::readAttention() {
  model.heads = getSize("num_attention_heads");
  Field kvHeads = keys.get("num_key_value_heads");
  model.kvHeads = kvHeads.getInteger(1, model.heads, model.heads);
  if (model.heads % model.kvHeads)
    kvHeads.fail("it is {0}, which does not divide the {1} attention heads",
                 model.kvHeads, model.heads);
  model.hasOutputBias = keys.get("attention_bias").getFlag();
  model.hasQkvBias = model.hasOutputBias || architecture->hasQkvBias;
  model.normsHeads = keys.get("use_qk_norm").getFlag(architecture->normsHeads);
  if (architecture->isLatent)
    readLatent();
  else
    model.headSize =
        keys.get("head_dim")
            .getInteger(1, kMaxSize,
                        architecture->headSize ? architecture->headSize
                                               : model.hidden / model.heads);
  int64_t rotary = model.latent ? model.latent->rotarySize : 0;
  if (!model.headSize || model.headSize % kFractalRows || rotary % kFractalRows)
    problems.fail(
        model.latent ? "qk_nope_head_dim and qk_rope_head_dim" : "head_dim",
        "a head has {0} values, but must have a multiple of {1}",
        rotary % kFractalRows ? rotary : model.headSize, kFractalRows);
  model.attentionScale = 1 / std::sqrt(model.headSize + rotary);
}

/// The angles are inputs, so how they are scaled costs nothing.
void ModelReader::readRotation() {
  (void)keys.get("rope_scaling");
  request::Fields rope(keys.get({"rope_parameters", "rope_scaling"}));
  for (const Field &share :
       {keys.get("partial_rotary_factor"), rope.get("partial_rotary_factor")})
    if (share.getNumber(1) != 1)
      share.fail("only a rotation of the whole head, which is 1, is modelled");
  // YaRN (Peng et al., 2023) sharpens the scores by this formula.
  double factor = rope.get("factor").getNumber(1),
         sharpness = 0.1 * rope.get("mscale_all_dim").getNumber(0) *
                         std::log(std::max(factor, 1.0)) +
                     1;
  model.attentionScale *= model.latent ? sharpness * sharpness : 1;
}

void ModelReader::readWindows() {
  int64_t window =
      keys.get("sliding_window")
          .getInteger(1, kMaxPositions,
                      isNull("sliding_window") ? 0 : architecture->window);
  // Only the dense models keep their first layers whole.
  constexpr int64_t usualWholeLayers = 28;
  int64_t whole =
      keys.get("max_window_layers").getInteger(0, kMaxSize, usualWholeLayers);
  if (!architecture->hasWindowSwitch || !architecture->expertsKey.empty())
    whole = 0;
  if (!keys.get("use_sliding_window").getFlag(!architecture->hasWindowSwitch))
    window = 0;
  Field types = keys.get("layer_types");
  std::vector<Field> entries = types.getEntries();
  if (types && entries.size() < model.layers.size())
    return types.fail("it has {0} entries, but there are {1} layers",
                      entries.size(), model.layers.size());
  for (auto [index, layer] : llvm::enumerate(model.layers))
    if (types ? entries[index].getChoice(
                    {"full_attention", "sliding_attention"}, 0)
              : std::cmp_greater_equal(index, whole))
      layer.window = window;
}

/// DeepSeek-V3's choice among groups of experts, with its figures.
void ModelReader::readGroups() {
  Experts &experts = model.experts;
  (void)keys.get("scoring_func").getChoice({"sigmoid"}, 0);
  (void)keys.get("topk_method").getChoice({"noaux_tc"}, 0);
  experts.isBiased = true;
  experts.shared = keys.get("n_shared_experts").getInteger(0, kMaxExperts, 1);
  experts.scale = keys.get("routed_scaling_factor").getNumber(2.5);
  Field groups = keys.get("n_group"), chosen = keys.get("topk_group");
  experts.groups = groups.getInteger(1, experts.count, 8);
  experts.chosenGroups = chosen.getInteger(
      1, experts.groups, std::min<int64_t>(4, experts.groups));
  if (experts.count % experts.groups || experts.count < 2 * experts.groups)
    groups.fail("{0} experts do not make {1} equal groups of two or more",
                experts.count, experts.groups);
  if (experts.count / experts.groups * experts.chosenGroups < experts.chosen)
    chosen.fail("{0} groups have fewer than the {1} experts to choose",
                experts.chosenGroups, experts.chosen);
  if (!experts.normalizes)
    problems.fail("norm_topk_prob", "only true is modelled for this model");
}

void ModelReader::readExperts() {
  Experts &experts = model.experts;
  experts.count = getSize(
      keys.get({architecture->expertsKey, "num_local_experts"}), kMaxExperts);
  experts.chosen = getSize(keys.get("num_experts_per_tok"), experts.count);
  experts.intermediate = getSize(architecture->expertWidthKey);
  experts.normalizes =
      keys.get("norm_topk_prob").getFlag(architecture->normalizesScores);
  if (architecture->isLatent)
    readGroups();
  int64_t first = keys.get("first_k_dense_replace")
                      .getInteger(0, kMaxSize, architecture->isLatent ? 3 : 0),
          step = keys.get("decoder_sparse_step").getInteger(1, kMaxSize, 1),
          period = keys.get("moe_layer_freq").getInteger(1, kMaxSize, 1);
  SmallVector<int64_t> dense =
      keys.get("mlp_only_layers").getIntegers(0, kMaxSize);
  for (int64_t index : llvm::seq(std::ssize(model.layers)))
    model.layers[index].hasExperts = index >= first && index % period == 0 &&
                                     (index + 1) % step == 0 &&
                                     !llvm::is_contained(dense, index);
}

/// A feature that is switched off costs nothing, whatever it is.
static bool isOff(const llvm::json::Value &value) {
  return value.getAsNull() || value.getAsBoolean() == false ||
         value.getAsNumber() == 0 ||
         (value.getAsArray() && value.getAsArray()->empty());
}

void ModelReader::rejectUnknownKeys() {
  for (StringRef key : keys.getKeys())
    if (!keys.wasAsked(key) && !isOff(*json.getAsObject()->get(key)) &&
        !key.starts_with("_") && !key.ends_with("_token_id") &&
        !llvm::is_contained(kKeysWithoutCost, key))
      problems.fail(key,
                    "it is not understood for a {0}, and may change the cost; "
                    "remove it if it does not",
                    architecture->modelType);
}

Model ModelReader::read() {
  if (!(architecture = findArchitecture()))
    return {};
  model.architecture = architecture->modelType;
  model.layers.resize(getSize(keys.get("num_hidden_layers"), kMaxLayers));
  model.hidden = getSize("hidden_size");
  model.intermediate = getSize("intermediate_size");
  model.vocabulary = getSize("vocab_size");
  model.positions =
      keys.get("max_position_embeddings").getInteger(1, kMaxPositions, 0);
  model.epsilon = keys.get("rms_norm_eps").getNumber(architecture->epsilon);
  model.tiesEmbeddings = keys.get("tie_word_embeddings").getFlag();
  model.hasMlpBias = keys.get("mlp_bias").getFlag();
  for (StringRef key : {"quantize", "quantization_config"})
    if (keys.get(key))
      model.quantizationKey = key;
  (void)keys.get("hidden_act").getChoice({"silu", "swish"}, 0);
  (void)keys.get("torch_dtype");
  model.element =
      Model::kElements[keys.get({"dtype", "torch_dtype"})
                           .getChoice({"bfloat16", "float16", "float32"}, 0)];
  readAttention();
  readRotation();
  readWindows();
  if (!architecture->expertsKey.empty())
    readExperts();
  rejectUnknownKeys();
  return std::move(model);
}

llvm::Expected<Model> Model::load(StringRef path) {
  std::string file = llvm::sys::fs::is_directory(expandHome(path))
                         ? (path.rtrim('/') + "/config.json").str()
                         : path.str();
  llvm::Expected<std::string> text = readTextFile(file, /*maxMebibytes=*/16);
  if (!text)
    return text.takeError();
  llvm::Expected<llvm::json::Value> json = parseJson(*text, file);
  if (!json)
    return json.takeError();
  if (!json->getAsObject())
    return makeError("{0}: a model's configuration is an object in braces",
                     file);
  request::Answer answer;
  request::Problems problems(answer);
  Model model = ModelReader(*json, problems).read();
  if (problems.hasFailed())
    return makeError("{0}: {1}", file, answer.error);
  return model;
}

} // namespace mlir::ascend::llm
