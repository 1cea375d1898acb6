"""`gym.make("SportsCoach-v0")`."""

from sportsrec_env.envs.batched import BatchedEnv, BatchedVectorEnv
from sportsrec_env.ids import COACH


class SportsCoachEnv(BatchedEnv):
    """A simulated athlete repeats a move with hidden faults. Give one cue, or stay silent.

    Faults cause others, so the largest deviation is often a symptom. Athletes differ in which cues
    help them, they forget, and cues in quick succession do harm.

    ## Actions
    `Discrete(13)`: 0 to 11 say one of `class_names`, two for each of six faults, and 12 is silence.

    ## Observations
    Deviations are from a faultless repetition, with 1 for 60° or for 60% more time.

    | Part        | Holds                                                                    |
    |-------------|--------------------------------------------------------------------------|
    | `embedding` | only with an `encoder`: its view of the repetition, and of the last cue  |
    | `angles`    | noisy deviations of seven angles at each of four moments                 |
    | `timing`    | those of the time taken to reach each moment                             |
    | `usual`     | both, smoothed over the last few repetitions                             |
    | `change`    | that, less the first repetition's                                        |
    | `recent`    | for each cue 1 when it has just been given, and then fading              |
    | `given`     | for each cue 0, and nearer to 1 the more often it was given              |
    | `clock`     | the share of the lesson that is over                                     |

    ## Rewards
    The gain in technique, which runs from about 0 to 1. The final `info` has `technique`.

    ## Arguments
    - `drill`: `freestyle` (the default), `backstroke`, `breaststroke`, `butterfly` or `forehand`.
    - `split`: `train` draws new athletes for ever. `val` has 300 and `test` 500, always the same.
    - `horizon`: the repetitions of a lesson, by default 30.
    - `encoder`: a name or an object that embeds `rgb` or `pose`. It runs at every step.
    - `render_mode`: `rgb_array` or `human`.
    """

    env_id = COACH


class SportsCoachVectorEnv(BatchedVectorEnv):
    env_id = COACH
