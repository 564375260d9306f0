#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. RLGRADE_ROOT moves the whole layout, for trying it elsewhere.
set -euo pipefail
umask 022
home=${RLGRADE_ROOT:-}/opt/rlgrade
cd "${RLGRADE_ROOT:-}/autograder/source"

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates libseccomp2 python3-pip

# The image's Python is too old, so uv brings one, outside /root: submissions run as a user who cannot enter that.
# It keeps no cache, which would hold a copy of the solutions.
python3 -m pip install --target "$home/uv" 'uv>=0.8,<1'
export UV_PYTHON_INSTALL_DIR=$home/python UV_NO_CACHE=1
"$home/uv/bin/uv" venv --no-project --python 3.13 "$home/venv"
"$home/uv/bin/uv" pip install --python "$home/venv" --compile-bytecode --torch-backend cpu "$(cat package.txt)"
chmod 700 "$home"/venv/lib/*/site-packages/rlgrade_solutions

# So that a broken install fails the build, and not a student's submission.
"$home/venv/bin/python" -I -c 'import grader.platforms.gradescope, grader.sandbox.confine'
