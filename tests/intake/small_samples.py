from fairstakes.estimate.rows import Sample


def small_sample(size, columns):
    sample = Sample(columns)
    sample.size = size
    return sample
