"""Small random models of transformers, with their own routers and with ours."""

import copy
import subprocess
import sys

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

import moe_gating
from moe_gating._families import routed_layers

SMALL = {
    "vocab_size": 97,
    "hidden_size": 64,
    "intermediate_size": 32,
    "moe_intermediate_size": 16,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 4,
    "num_experts_per_tok": 2,
    "initializer_range": 0.1,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": None,
}
LATENT = {
    "kv_lora_rank": 16,
    "q_lora_rank": 16,
    "qk_rope_head_dim": 8,
    "qk_nope_head_dim": 8,
    "v_head_dim": 8,
}
GROUPED = {"n_routed_experts": 16, "n_group": 4, "topk_group": 2, "num_experts_per_tok": 4}
DEEPSEEK = LATENT | GROUPED | {"first_k_dense_replace": 1}
QWEN = {"num_experts": 8, "shared_expert_intermediate_size": 16}
HYBRID_QWEN = QWEN | {
    "layer_types": ["linear_attention", "full_attention", "full_attention"],
    "head_dim": 16,
}

FAMILIES = {
    "mixtral": {},
    "deepseek_v3": DEEPSEEK,
    "qwen3_moe": {"num_experts": 8, "norm_topk_prob": True},
    "deepseek_v2": DEEPSEEK | {"topk_method": "group_limited_greedy"},
    "deepseek_v32": DEEPSEEK | {"index_head_dim": 16, "index_n_heads": 2},
    "deepseek_v4": {
        "n_routed_experts": 8,
        "head_dim": 32,
        "q_lora_rank": 16,
        "o_lora_rank": 16,
        "o_groups": 2,
        "num_key_value_heads": 1,
        "layer_types": ["sliding_attention"] * 3,
        "mlp_layer_types": ["hash_moe", "moe", "moe"],
    },
    "ernie4_5_moe": {"moe_num_experts": 8, "moe_k": 2},
    "glm4_moe": GROUPED,
    "gpt_oss": {"num_local_experts": 8, "head_dim": 16},
    "granitemoe": {},
    "lfm2_moe": {"num_experts": 8, "num_dense_layers": 1, "layer_types": ["full_attention"] * 3},
    "llama4_text": {
        "num_local_experts": 8,
        "num_experts_per_tok": 1,
        "intermediate_size_mlp": 32,
        "head_dim": 16,
    },
    "longcat_flash": LATENT
    | {
        "n_routed_experts": 8,
        "zero_expert_num": 4,
        "moe_topk": 3,
        "num_layers": 2,
        "num_hidden_layers": 4,
        "ffn_hidden_size": 32,
        "expert_ffn_hidden_size": 16,
        "head_dim": 8,
    },
    "minimax_m2": {"num_local_experts": 8, "head_dim": 16},
    "nemotron_h": GROUPED
    | {"layers_block_type": ["attention", "moe", "moe"], "moe_shared_expert_intermediate_size": 16},
    "olmoe": {"num_experts": 8},
    "qwen2_moe": QWEN,
    "qwen3_5_moe_text": HYBRID_QWEN,
    "qwen3_next": HYBRID_QWEN,
}
PROMPTS = torch.randint(2, 97, (2, 9), generator=torch.Generator().manual_seed(0))


def make(family, **more):
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **SMALL | FAMILIES.get(family, {}) | more)
    model = AutoModelForCausalLM.from_config(config).eval()
    # Routers and their biases may start as zeros, with which every choice would be a tie.
    for layer in routed_layers(model):
        for name, values in layer.block.state_dict().items():
            if name.startswith(("gate.", "router.")) or name.endswith("bias"):
                values.normal_(std=0.1)
    return model


def swapped(model):
    ours = copy.deepcopy(model)
    assert moe_gating.swap_routers(ours)
    return ours


def generate(model):
    mask = torch.ones_like(PROMPTS)
    return model.generate(PROMPTS, attention_mask=mask, max_new_tokens=8, do_sample=False)


def gradients(model):
    model.zero_grad()
    model(PROMPTS, labels=PROMPTS).loss.backward()
    return {name: each.grad for name, each in model.named_parameters() if each.grad is not None}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_swapped_model_generates_the_same_tokens_with_the_same_gradients(family):
    model = make(family)
    ours = swapped(model)
    assert torch.equal(generate(ours), generate(model))
    torch.testing.assert_close(gradients(ours), gradients(model), rtol=0, atol=1e-5)
    assert all(layer.attribute(layer.wiring.weight).grad.any() for layer in routed_layers(ours))
    assert ours.state_dict().keys() == model.state_dict().keys()


@pytest.mark.parametrize("family", FAMILIES)
def test_in_bfloat16_a_swapped_router_returns_the_types_of_its_own(family):
    model = make(family).bfloat16()
    types = []
    for each in (model, swapped(model)):
        layer = routed_layers(each)[0]
        layer.router.register_forward_hook(
            lambda _, __, outputs, names=layer.wiring.outputs: types.append(
                [
                    (out.dtype, out.shape)
                    for name, out in zip(names, outputs, strict=True)
                    if name != "logits"
                ]
            )
        )
        each(PROMPTS)
    assert types[0] == types[1]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("family", ["deepseek_v3", "qwen3_moe", "mixtral"])
def test_a_token_has_the_same_bits_in_batches_of_1_7_and_512(family, dtype):
    router = routed_layers(swapped(make(family, hidden_size=640).to(dtype)))[0].router
    hidden = torch.randn(512, 640).to(dtype)
    whole = router(hidden)
    for size in (1, 7):
        parts = [router(part) for part in hidden.split(size)]
        for output, pieces in zip(whole, zip(*parts, strict=True), strict=True):
            assert torch.equal(output, torch.cat(pieces))


def test_the_balance_loss_and_a_copy_of_the_model_still_work():
    model = make("mixtral", output_router_logits=True)
    ours = copy.deepcopy(swapped(model))
    torch.testing.assert_close(ours(PROMPTS).aux_loss, model(PROMPTS).aux_loss)
    torch.testing.assert_close(gradients(ours), gradients(model), rtol=0, atol=1e-5)


def test_a_swapped_router_compiles_into_one_graph():
    router = routed_layers(swapped(make("deepseek_v3")))[0].router
    hidden = torch.randn(2, 5, 64)
    compiled = torch.compile(router, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(compiled(hidden), router(hidden), rtol=0, atol=0)


def diff(*arguments):
    command = [sys.executable, "-m", "moe_gating", "diff", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_moe_diff_reads_recordings_of_a_rollout_and_of_a_training_pass(tmp_path):
    model = make("deepseek_v3")
    with moe_gating.record(model, tmp_path / "rollout.npz"):
        tokens = generate(model)[:, :-1]
    trainer = swapped(model).train()
    trainer.gradient_checkpointing_enable()
    with moe_gating.record(trainer, tmp_path / "trainer.npz"):
        trainer(tokens, labels=tokens).loss.backward()
    with np.load(tmp_path / "trainer.npz") as saved:
        assert {name: saved[name].shape for name in saved} == {
            "layers.1.indices": (32, 4),
            "layers.2.indices": (32, 4),
        }
    same = diff(tmp_path / "rollout.npz", tmp_path / "trainer.npz")
    assert same.returncode == 0, same

    routed_layers(trainer)[1].router.e_score_correction_bias.neg_()
    with moe_gating.record(trainer, tmp_path / "trainer.npz"):
        trainer(tokens)
    assert diff(tmp_path / "rollout.npz", tmp_path / "trainer.npz").returncode == 1


@pytest.mark.parametrize("family", [each for each in FAMILIES if each != "longcat_flash"])
def test_recorded_logits_and_biases_give_the_recorded_routing(family, tmp_path):
    model = make(family)
    with moe_gating.record(model, tmp_path / "rollout.npz", logits=True, weights=True):
        generate(model)
    gate = moe_gating.Gate.from_config(model.config)
    with np.load(tmp_path / "rollout.npz") as saved:
        for prefix in (f"layers.{layer.number}." for layer in routed_layers(model)):
            ids, weights = gate(saved[prefix + "router_logits"], saved.get(prefix + "expert_bias"))
            assert np.array_equal(np.sort(ids), np.sort(saved[prefix + "indices"]))
            recorded_order = saved[prefix + "indices"].argsort()
            np.testing.assert_allclose(
                np.take_along_axis(weights, ids.argsort(), 1),
                np.take_along_axis(saved[prefix + "weights"], recorded_order, 1),
                atol=1e-5,
            )


def test_recorded_logits_let_moe_diff_name_a_lost_bias(tmp_path):
    model, trainer, engine = make("deepseek_v3"), tmp_path / "trainer.npz", tmp_path / "engine.npz"
    model.config.save_pretrained(tmp_path)
    with moe_gating.record(model, trainer, logits=True):
        model(PROMPTS)
    routed_layers(model)[1].router.e_score_correction_bias.zero_()
    with moe_gating.record(model, engine, logits=True):
        model(PROMPTS)
    done = diff(trainer, engine, "--own-logits", "--config", tmp_path)
    assert "Cause in layer 2: B's bias is all zeros" in done.stdout, done


def test_logits_that_cannot_be_recorded_are_refused(tmp_path):
    model, path = make("deepseek_v3"), tmp_path / "ids.npz"
    with (
        pytest.raises(ValueError, match="bias of layer 1 has changed"),
        moe_gating.record(model, path, logits=True),
    ):
        model(PROMPTS)
        routed_layers(model)[0].router.e_score_correction_bias.neg_()
        model(PROMPTS)
    with (
        pytest.raises(ValueError, match="do not return their logits"),
        moe_gating.record(make("longcat_flash"), path, logits=True),
    ):
        pass


@pytest.mark.parametrize("family", ["deepseek_v3", "granitemoe", "llama4_text", "longcat_flash"])
def test_a_replay_keeps_the_recorded_experts_though_the_router_has_changed(family, tmp_path):
    model = swapped(make(family))
    with moe_gating.record(model, tmp_path / "before.npz"):
        before = model(PROMPTS).logits
    with moe_gating.replay(model, tmp_path / "before.npz"):
        assert torch.equal(model(PROMPTS).logits, before)
        for layer in routed_layers(model):
            layer.attribute(layer.wiring.weight).data.neg_()
        with moe_gating.record(model, tmp_path / "replayed.npz"):
            assert gradients(model)
    with moe_gating.record(model, tmp_path / "free.npz"):
        model(PROMPTS)
    files = [dict(np.load(tmp_path / f"{name}.npz")) for name in ("before", "replayed", "free")]
    for name, ids in files[0].items():
        assert np.array_equal(ids, files[1][name]) and not np.array_equal(ids, files[2][name])


def test_what_cannot_be_done_is_refused_by_name(tmp_path):
    dense = AutoModelForCausalLM.from_config(AutoConfig.for_model("llama", **SMALL))
    with pytest.raises(ValueError, match=r"LlamaForCausalLM \(llama\) has no router"):
        moe_gating.swap_routers(dense)
    model = make("mixtral")
    with pytest.raises(ValueError, match="swap_routers"), moe_gating.replay(model, {}):
        pass
    with (
        pytest.raises(ValueError, match=r"layers \[0, 1, 2\]"),
        moe_gating.replay(swapped(model), {}),
    ):
        pass
    with pytest.raises(ValueError, match="must end in .npz"), moe_gating.record(model, "ids.pt"):
        pass
    with pytest.raises(ValueError, match="beam"), moe_gating.record(model, tmp_path / "a.npz"):
        model.generate(PROMPTS, max_new_tokens=3, num_beams=2)
    with pytest.raises(ValueError, match="the whole is needed"):
        moe_gating.swap_routers(model.model.layers[0])
    assert not list(tmp_path.iterdir())


def recorded(model, path, run):
    with moe_gating.record(model, path):
        run()
    with np.load(path) as saved:
        return {name: saved[name].tolist() for name in saved}


@pytest.mark.parametrize("family", FAMILIES)
def test_generating_and_micro_batches_record_the_rows_of_one_pass(family, tmp_path):
    model, path = make(family), tmp_path / "ids.npz"
    tokens = generate(model)[:, :-1]
    whole = recorded(model, path, lambda: model(tokens))
    assert recorded(model, path, lambda: generate(model)) == whole
    assert recorded(model, path, lambda: [model(part) for part in tokens.split(1)]) == whole


def test_a_compiled_model_with_wrapped_routers_is_recorded_alike(tmp_path):
    model, path = swapped(make("mixtral")), tmp_path / "ids.npz"
    expected = recorded(model, path, lambda: generate(model))
    for layer in model.model.layers:
        layer.mlp.gate = torch.nn.Sequential(layer.mlp.gate)
    model.forward = torch.compile(model.forward, backend="eager")
    model(PROMPTS)
    assert recorded(model, path, lambda: generate(model)) == expected


def test_a_replay_ends_with_its_block_and_only_then():
    model = swapped(make("mixtral", num_local_experts=256)).train()
    model.gradient_checkpointing_enable()
    free = model(PROMPTS).logits
    ids = dict.fromkeys(range(3), np.tile(np.array([255, 7], np.uint8), (PROMPTS.numel(), 1)))
    with moe_gating.replay(model, ids):
        moe_gating.swap_routers(model)
        other = copy.deepcopy(model)
        replayed = model(PROMPTS, labels=PROMPTS)
    assert not torch.equal(replayed.logits, free)
    assert torch.equal(other(PROMPTS).logits, free)
    with pytest.raises(RuntimeError, match="inside the replay block"):
        replayed.loss.backward()
