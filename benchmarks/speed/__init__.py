"""`sportsrec speed`: each part beside its peer, timed in turns in one run."""

# By name, the function that measures it. They are imported only when they are run.
SUITE = {
    "vector": "environments:vector",
    "sb3": "environments:sb3_adapter",
    "single": "environments:single",
    "training": "training:actrans",
    "swin": "encoders:swin",
    "int8": "encoders:swin_in_int8",
    "video": "encoders:video_to_bank",
    "streaming": "encoders:streaming_step",
    "live": "encoders:live_step",
}
