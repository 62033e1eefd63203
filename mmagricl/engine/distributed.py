"""Starting several processes, on GPUs or on CPUs."""

import os
import subprocess

import torch
from mmengine.dist import init_dist, is_distributed

from mmagricl.errors import InputError


def start_processes(launcher: str, device: torch.device) -> None:
    """Join the other processes of a launcher. MMEngine's `init_dist` assumes CUDA, so CPUs take gloo here."""
    if launcher == "none" or is_distributed():
        return
    if launcher not in ("pytorch", "slurm"):
        raise InputError(f"The launcher is '{launcher}', but must be 'none', 'pytorch' or 'slurm'.")
    rank = "SLURM_PROCID" if launcher == "slurm" else "RANK"
    if rank not in os.environ:
        raise InputError(f"--launcher {launcher} finds no ${rank}. Start the run with torchrun, srun or mim.")
    if device.type == "cuda":
        init_dist(launcher)
        return
    if launcher == "slurm":
        os.environ.update(RANK=os.environ["SLURM_PROCID"], WORLD_SIZE=os.environ["SLURM_NTASKS"])
        os.environ.setdefault("MASTER_PORT", "29500")
        if "MASTER_ADDR" not in os.environ:
            hosts = subprocess.check_output(["scontrol", "show", "hostname", os.environ["SLURM_NODELIST"]], text=True)
            os.environ["MASTER_ADDR"] = hosts.split()[0]
    torch.distributed.init_process_group("gloo")
