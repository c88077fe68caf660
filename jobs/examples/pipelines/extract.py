"""Small data extracts instead of whole frames: every tenth particle or grid point, as images/BODY_NUMBER.pvtp."""

import re

from panta_insitu import BODIES
from paraview import simple

for body in BODIES:
    sample = simple.MaskPoints(Input=body.source, OnRatio=10, MaximumNumberofPoints=10**9, GenerateVertices=1)
    extractor = simple.CreateExtractor("VTP", sample, registrationName=f"{body.name} sample")
    extractor.Writer.FileName = re.sub("[{}]", "_", body.name) + "_{timestep:06d}.pvtp"
    extractor.Writer.DataMode = "Binary"  # Debian 12's ParaView cannot read the default, "Appended"
