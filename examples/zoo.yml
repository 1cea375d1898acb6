# For RL Baselines3 Zoo:
#   python -m rl_zoo3.train --algo dqn --env SportsRec-v0 --gym-packages sportsrec_env \
#     --conf-file examples/zoo.yml --eval-env-kwargs split:"'val'" --eval-episodes 300
SportsRec-v0:
  n_timesteps: 200000
  n_envs: 32
  policy: MlpPolicy
  gamma: 1.0
  learning_rate: lin_0.003
  buffer_size: 200000
  learning_starts: 5000
  batch_size: 256
  train_freq: 2
  gradient_steps: 1
  target_update_interval: 3000
  exploration_fraction: 0.5
  exploration_final_eps: 0.3
  policy_kwargs: dict(net_arch=[256])
