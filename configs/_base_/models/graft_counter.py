model = dict(
    type="GraftCounter",
    trunk=dict(
        type="FrozenTrunk",
        name="vit_small_patch14_dinov2",
        weights="timm://vit_small_patch14_dinov2.lvd142m",
        size=336,
        blocks=(5, 8, 11),
    ),
    sensors=dict(rgb=dict()),
    branch=dict(type="DensityBranch"),
    arbiter=dict(type="Arbiter"),
    sensor_dropout=0.15,
    view_budget=600,
)
feature_cache_hook = dict(type="FeatureCacheHook")
