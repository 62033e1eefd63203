model = dict(
    type="GraftDetector",
    trunk=dict(
        type="FrozenTrunk",
        name="vit_small_patch14_dinov2",
        weights="timm://vit_small_patch14_dinov2.lvd142m",
        size=336,
        blocks=(7, 11),
    ),
    branch=dict(type="BoxBranch", channels=96),
    arbiter=dict(type="Arbiter"),
    view_budget=0,
)
feature_cache_hook = dict(type="FeatureCacheHook")
