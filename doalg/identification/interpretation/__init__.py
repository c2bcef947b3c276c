"""What an answer assumes, and its proof in the words of the papers."""
