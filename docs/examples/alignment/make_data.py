#!/usr/bin/env python3
"""Writes a random genome of three contigs, ref.fa, and the reads of six samples, reads/*.fq."""
import random
from pathlib import Path

READ_LENGTH = 100
READS_PER_CONTIG = 200
CONTIGS_OF_SAMPLE = {"a": "123", "b": "1", "b2": "12", "c": "23", "d": "3", "e": "13"}

generator = random.Random(1)
genome = {name: "".join(generator.choices("ACGT", k=5000)) for name in "123"}
Path("ref.fa").write_text("".join(f">chr{name}\n{bases}\n" for name, bases in genome.items()))

Path("reads").mkdir(exist_ok=True)
for sample, contigs in CONTIGS_OF_SAMPLE.items():
    with open(f"reads/{sample}.fq", "w") as reads:
        for contig in contigs:
            for number in range(READS_PER_CONTIG):
                start = generator.randrange(len(genome[contig]) - READ_LENGTH)
                bases = genome[contig][start:start + READ_LENGTH]
                reads.write(f"@{sample}.{contig}.{number}\n{bases}\n+\n{'I' * READ_LENGTH}\n")
