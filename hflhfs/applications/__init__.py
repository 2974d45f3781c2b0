"""What the two papers build on boundaries and regions, stage by stage. Each name loads on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "bing": ["Bing", "gradient_grids", "normed_gradient", "window_scores"],
        "bing_training": ["train_bing"],
        "boxes": ["EdgeBoxSettings", "edge_boxes", "proposals"],
        "class_training": ["patch_shares", "train_class_head"],
        "classes": ["ClassHead", "patch_features"],
        "crf": ["CrfSettings", "dense_crf"],
        "drfi": ["SaliencyForest", "saliency", "saliency_examples", "train_saliency"],
        "drfi_features": ["FEATURE_GROUPS", "region_features"],
        "eigensolver": ["smallest_eigenpairs"],
        "lattice": ["gaussian_filter"],
        "mtse": ["refine_boxes", "segment_boxes", "snap_box"],
        "region_models": ["regions"],
        "semantic": [
            "CRF_SETTINGS",
            "label_lines",
            "window_maximum",
            "window_mode",
            "class_probabilities",
            "semantic_boundaries",
            "semantic_segmentation",
        ],
        "spectral": ["affinity", "eigenvectors", "line_of_sight"],
    },
)
