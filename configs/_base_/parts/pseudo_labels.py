pseudo_label_hook = dict(type="PseudoLabelHook", rpn_score=0.5, roi_score=0.7)
