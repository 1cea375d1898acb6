def with_estimated_poses(dataset, model, required):
    return dataset
