model = dict(
    type="GraftDetector",
    trunk=dict(
        type="FrozenTrunk",
        name="vit_small_patch14_dinov2",
        weights="timm://vit_small_patch14_dinov2.lvd142m",
        size=336,
        blocks=(7, 11),
    ),
    branch=dict(type="BoxBranch", dilations=(1, 2, 4, 1)),
    # A detected box fits its object less well than a labelled one.
    arbiter=dict(type="Arbiter", shrinkage=0.05, softening=1.5),
    test_turns=(0, 3),
)
feature_cache_hook = dict(type="FeatureCacheHook")
